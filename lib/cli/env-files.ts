import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { projectFolder } from "../local-db/find-url";
import { messageOf, SignalboxError } from "../model/errors";

/** Reads those beside the config, then the project's. A variable that is set already keeps its value. */
export function loadEnvFiles(config: string | undefined): void {
  const folders = [...(config ? [dirname(config)] : []), projectFolder()];
  for (const path of folders.flatMap((folder) => [join(folder, ".env.local"), join(folder, ".env")])) {
    try {
      // A folder of this name is a Python environment.
      if (statSync(path, { throwIfNoEntry: false })?.isFile()) process.loadEnvFile(path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOTDIR") continue;
      throw new SignalboxError("invalid", `Cannot read ${path}: ${messageOf(error)}`);
    }
  }
}
