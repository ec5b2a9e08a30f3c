import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, renameSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorCode } from "../../db/faults";

// A folder on a tmpfs of its own, which can really be filled. Mounting one takes root.

const ROOMY = "size=50%";
const LAST_BYTES = 32 * 2 ** 20;

const mount = (folder: string, options: string): unknown =>
  execFileSync("mount", ["-t", "tmpfs", "-o", options, "tmpfs", folder], { stdio: "pipe" });

export function unmount(folder: string): void {
  spawnSync("umount", ["--lazy", folder]);
}

export function canMount(): boolean {
  const folder = mkdtempSync(join(tmpdir(), "signalbox-mount-"));
  try {
    mount(folder, "size=1m");
    unmount(folder);
    return true;
  } catch {
    return false;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Nothing may be using the folder. */
export function moveToSmallDisk(folder: string): void {
  const aside = `${folder}.aside`;
  renameSync(folder, aside);
  mkdirSync(folder);
  mount(folder, ROOMY);
  execFileSync("cp", ["-a", `${aside}/.`, folder]);
  rmSync(aside, { recursive: true });
}

/** Takes all the space that is left, and returns the function that gives it back. */
export function fillDisk(folder: string): () => void {
  const { blocks, bfree, bsize } = statfsSync(folder);
  const ballast = join(folder, "ballast");
  mount(folder, `remount,size=${(blocks - bfree) * bsize + LAST_BYTES}`);
  try {
    for (;;) writeFileSync(ballast, Buffer.alloc(LAST_BYTES), { flag: "a" });
  } catch (error) {
    if (errorCode(error) !== "ENOSPC") throw error;
  }
  return () => {
    mount(folder, `remount,${ROOMY}`);
    rmSync(ballast);
  };
}
