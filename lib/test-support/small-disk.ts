import { migrate } from "../../db/migrator";
import { createTestDatabase, type TestDatabase } from "./database";
import { startOwnServer } from "./own-server";
import { canMount, fillDisk } from "./tmpfs";

/** A migrated database whose disk can be filled. */
export interface SmallDisk extends TestDatabase {
  fill(): Promise<void>;
  free(): Promise<void>;
}

/** On a server of its own, since a checkpoint that fails on a full disk fails for every database. */
async function onTmpfs(): Promise<SmallDisk> {
  const { url, sql, tables, stop } = await startOwnServer({ onSmallDisk: true });
  await migrate(sql);
  let giveBack = (): void => {};
  return {
    url,
    sql,
    fill: async () => void (giveBack = fillDisk(tables)),
    free: async () => giveBack(),
    drop: stop,
  };
}

/** The server raises a full disk's error at each insert into a table that must grow. Updates pass, as most do on one. */
async function byTriggers(): Promise<SmallDisk> {
  const database = await createTestDatabase();
  const { sql } = database;
  await sql`
    create table public.ballast ();
    create function public.need_room() returns trigger language plpgsql as $$ begin
      if exists (select from public.ballast) then
        raise disk_full using message = 'could not extend file: No space left on device';
      end if;
      return null;
    end $$;
    create trigger need_room before insert on signalbox.live_job execute function public.need_room();
    create trigger need_room before insert on signalbox.write_probe execute function public.need_room()`.simple();
  return {
    ...database,
    fill: async () => void (await sql`insert into public.ballast default values`),
    free: async () => void (await sql`delete from public.ballast`),
  };
}

/** On a small tmpfs where that can be mounted, which takes root. */
export function createSmallDisk(): Promise<SmallDisk> {
  return canMount() ? onTmpfs() : byTriggers();
}
