import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { closeSync, lchownSync, openSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** Whom PostgreSQL runs as when we are root, which it refuses to be. Nothing when it can run as us. */
export type Account = { uid: number; gid: number } | undefined;

const NOBODY = 65534;

function idOf(flag: "-u" | "-g"): number {
  return Number(spawnSync("id", [flag, "postgres"], { encoding: "utf8" }).stdout) || NOBODY;
}

/** The owner of the data if there is some, else the `postgres` user, else `nobody`. */
export function accountFor(dataFolder: string): Account {
  if (process.getuid?.() !== 0) return undefined;
  const data = statSync(dataFolder, { throwIfNoEntry: false });
  return data?.uid ? { uid: data.uid, gid: data.gid } : { uid: idOf("-u"), gid: idOf("-g") };
}

export function handOver(folder: string, account: Account): void {
  if (!account || statSync(folder).uid === account.uid) return;
  for (const name of [...readdirSync(folder, { recursive: true, encoding: "utf8" }), "."]) {
    lchownSync(join(folder, name), account.uid, account.gid);
  }
}

export interface Launch {
  program: string;
  account: Account;
  /** The one folder that the program needs. */
  folder: string;
  /** Given the path by which the program can reach the folder. */
  args(folder: string): string[];
  /** A file descriptor for all its output. */
  output: number;
}

/** Starts one of PostgreSQL's programs in a session of its own, out of reach of a terminal's Ctrl-C. */
export function launch({ program, account, folder, args, output }: Launch): ChildProcess {
  // The account may have no way down to the folder: /root is closed to it, and so is .signalbox. Handed the
  // open folder, it reaches that and nothing else, and no permission has to change.
  const handle = account && process.platform === "linux" ? [openSync(folder, "r")] : [];
  const { PATH, LD_LIBRARY_PATH } = process.env;
  try {
    return spawn(program, args(handle.length ? "/proc/self/fd/3" : folder), {
      ...account,
      cwd: "/",
      // Neither the user's secrets nor their PG* settings. Messages in English, since we read some.
      env: { PATH, LD_LIBRARY_PATH, LC_ALL: "C", TZ: "UTC" } as unknown as NodeJS.ProcessEnv,
      detached: true,
      stdio: ["ignore", output, output, ...handle],
    });
  } finally {
    handle.forEach((descriptor) => closeSync(descriptor));
  }
}
