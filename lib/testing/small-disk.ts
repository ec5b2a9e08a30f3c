import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect, type Sql } from "../../db/connection";
import { migrate } from "../../db/migrator";
import { createTestDatabase, type TestDatabase } from "./database";

const DISK_BYTES = 64 * 2 ** 20;

/** A migrated database whose disk can be filled. */
export interface SmallDisk extends TestDatabase {
  fill(): Promise<void>;
  free(): Promise<void>;
}

/** Undefined where we may not mount, or the server is on another machine. */
async function onTmpfs(admin: Sql, serverUrl: string): Promise<SmallDisk | undefined> {
  const [{ pid }] = await admin<[{ pid: number }]>`select pg_backend_pid() as pid`;
  if (!existsSync(`/proc/${pid}`) || readFileSync(`/proc/${pid}/comm`, "utf8") !== "postgres\n")
    return undefined;
  const folder = mkdtempSync(join(tmpdir(), "signalbox-disk-"));
  if (spawnSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES},mode=700`, "tmpfs", folder]).status !== 0)
    return void rmSync(folder, { recursive: true });
  const { uid, gid } = statSync(`/proc/${pid}`);
  chownSync(folder, uid, gid);

  const name = `test_${randomBytes(6).toString("hex")}`;
  await admin.unsafe(`create tablespace ${name} location '${folder}'`);
  await admin.unsafe(`create database ${name} tablespace ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  const sql = connect(url, { name: "test", max: 4 });
  await migrate(sql);
  const ballast = join(folder, "ballast");
  return {
    url,
    sql,
    async fill(): Promise<void> {
      try {
        writeFileSync(ballast, Buffer.alloc(DISK_BYTES));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    },
    free: async () => rmSync(ballast, { force: true }),
    async drop(): Promise<void> {
      rmSync(ballast, { force: true });
      await sql.end({ timeout: 1 });
      await admin.unsafe(`drop database ${name} with (force)`);
      await admin.unsafe(`drop tablespace ${name}`);
      await admin.end();
      spawnSync("umount", ["--lazy", folder]);
      rmSync(folder, { recursive: true });
    },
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
    create trigger need_room before insert on signalbox.job execute function public.need_room();
    create trigger need_room before insert on signalbox.write_probe execute function public.need_room()`.simple();
  return {
    ...database,
    fill: async () => void (await sql`insert into public.ballast default values`),
    free: async () => void (await sql`delete from public.ballast`),
  };
}

/** On a small tmpfs where that can be mounted, which takes root. */
export async function createSmallDisk(): Promise<SmallDisk> {
  const serverUrl = process.env.SIGNALBOX_TEST_DATABASE_URL ?? "";
  const admin = connect(serverUrl, { name: "test-admin", max: 1 });
  const mounted = process.env.SIGNALBOX_TEST_NO_MOUNT ? undefined : await onTmpfs(admin, serverUrl);
  return mounted ?? admin.end().then(byTriggers);
}
