import { transaction, type Queryable } from "../../../db/connection";
import { formatDuration } from "../../model/duration";
import { SignalboxError } from "../../model/errors";

const WINDOW = "5 minutes";

/** How many wrong guesses each bucket takes in one window. */
export type Buckets = Record<string, number>;

export class ThrottledError extends SignalboxError {
  constructor(readonly seconds: number) {
    super("throttled", `Too many wrong passwords. Try again in ${formatDuration(seconds * 1000)}.`);
  }
}

/** Hashed, since what is typed as a name is sometimes a password. Folded by the database, as users' names are. */
export async function nameBucket(sql: Queryable, name: string): Promise<string> {
  const [row] = await sql<{ hash: string }[]>`
    select encode(sha256(convert_to(lower(${name}::text), 'UTF8')), 'hex') as hash`;
  return `name ${row?.hash}`;
}

/** One address cannot use up a name's guesses, and so cannot keep its owner out. */
export function strangerBuckets(name: string, address: string): Buckets {
  return { [`${name} from ${address}`]: 5, [name]: 20, [`address ${address}`]: 50 };
}

/** For a browser that has signed in as this user before. No stranger's guesses count against it. */
export function ownBucket(name: string, browser: string): Buckets {
  return { [`${name} in ${browser}`]: 5 };
}

/**
 * Counts a guess before it is checked, so that guesses made at once cannot pass the limit. A refused one is
 * rolled back: it neither counts nor lengthens the wait.
 */
export function takeGuess(sql: Queryable, buckets: Buckets): Promise<void> {
  return transaction(sql, async (tx) => {
    const rows = await tx<{ bucket: string; guesses: number; seconds: number }[]>`
      insert into signalbox.sign_in_throttle as t (bucket, guesses, resets_at)
      select bucket, 1, now() + ${WINDOW}::text::interval
      from unnest(${Object.keys(buckets)}::text[]) as bucket order by bucket
      on conflict (bucket) do update set
        guesses = case when t.resets_at > now() then t.guesses + 1 else 1 end,
        resets_at = case when t.resets_at > now() then t.resets_at else excluded.resets_at end
      returning bucket, guesses, ceil(extract(epoch from resets_at - now()))::int as seconds`;
    const full = rows.filter(({ bucket, guesses }) => guesses > (buckets[bucket] ?? 0));
    if (full.length > 0) throw new ThrottledError(Math.max(...full.map(({ seconds }) => seconds)));
  });
}

/** A right guess costs nothing. */
export async function returnGuess(sql: Queryable, buckets: Buckets): Promise<void> {
  // One at a time, so that no lock is held while another is awaited.
  for (const bucket of Object.keys(buckets)) {
    await sql`update signalbox.sign_in_throttle set guesses = guesses - 1 where bucket = ${bucket} and guesses > 0`;
  }
}

export async function forgetGuesses(sql: Queryable, name: string): Promise<void> {
  await sql`delete from signalbox.sign_in_throttle where starts_with(bucket, ${await nameBucket(sql, name)})`;
}
