import { randomUUID } from "node:crypto";
import { lstat, mkdir, open, realpath, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { messageOf } from "../../model/errors";
import { deliveryError, isDeliveryError } from "../delivery-error";
import type { Body } from "../model/declaration";

const PERMANENT = /^E(ACCES|PERM|ISDIR|NOTDIR|NOTEMPTY|NAMETOOLONG|ROFS|LOOP)$/;

function checkInside(root: string, candidate: string, path: string): void {
  const way = relative(root, candidate);
  if (way.split(sep)[0] !== ".." && !isAbsolute(way)) return;
  throw deliveryError(`"${path}" leads outside deliveries.file.root`, {
    cause: "outside-root",
    permanent: true,
  });
}

/** Goes one folder at a time, so that a symbolic link out of the root is found before anything is made there. */
async function makeFolders(root: string, path: string): Promise<string> {
  const wanted = dirname(resolve(root, path));
  checkInside(root, wanted, path);
  let folder = root;
  for (const name of relative(root, wanted).split(sep).filter(Boolean)) {
    await mkdir(join(folder, name)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "EEXIST") throw error;
    });
    folder = await realpath(join(folder, name));
    checkInside(root, folder, path);
  }
  return folder;
}

export interface Draft {
  /** Where it is bound for: the path from the root, with "/" between its parts and the folders' links resolved. */
  path: string;
  /** Whether a file is there now. */
  taken(): Promise<boolean>;
  putInPlace(): Promise<void>;
}

/** Decides whether a finished draft takes its place. */
export type Publish = (draft: Draft) => Promise<void>;

async function replaceFile(root: string, file: string, body: Body, publish: Publish): Promise<void> {
  const draft = join(dirname(file), `.signalbox-${randomUUID()}.tmp`);
  const handle = await open(draft, "wx");
  try {
    await writeFile(handle, body);
    await handle.sync();
    await handle.close();
    await publish({
      path: relative(root, file).replaceAll(sep, "/"),
      taken: () =>
        lstat(file).then(
          (found) => !found.isDirectory(),
          (error: NodeJS.ErrnoException) => (error.code === "ENOENT" ? false : Promise.reject(error)),
        ),
      // This replaces a symbolic link of that name, where a write would follow it.
      putInPlace: () => rename(draft, file),
    });
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}

/** Writes `path` under `root`. A reader sees the old file or the new one, and never part of either. */
export async function writeFileUnder(
  root: string,
  path: string,
  body: Body,
  publish: Publish = (draft) => draft.putInPlace(),
): Promise<void> {
  try {
    await mkdir(root, { recursive: true });
    const realRoot = await realpath(root);
    const file = join(await makeFolders(realRoot, path), basename(resolve(realRoot, path)));
    await replaceFile(realRoot, file, body, publish);
  } catch (error) {
    // What `publish` throws is not the file system's fault.
    if (isDeliveryError(error) || "query" in Object(error)) throw error;
    const code = (error as NodeJS.ErrnoException).code ?? "error";
    throw deliveryError(`Cannot write "${path}": ${messageOf(error)}`, {
      cause: `file-${code.toLowerCase()}`,
      permanent: PERMANENT.test(code),
    });
  }
}
