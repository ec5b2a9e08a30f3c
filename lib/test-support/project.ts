import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export interface Project {
  root: string;
  /** `signalbox.config.ts` in the root. */
  configPath: string;
  path(name: string): string;
  read(name: string): string;
  write(files: Record<string, string>): void;
  /** The number of the first line of a file that holds `text`, to compare with a stack. */
  lineOf(name: string, text: string): number;
  remove(): void;
}

/** A user's folder, with no `node_modules`. A string stands for the source of `signalbox.config.ts`. */
export function createProject(files: string | Record<string, string> = {}): Project {
  const root = realpathSync(mkdtempSync(join(process.env.SIGNALBOX_TEST_TMP ?? tmpdir(), "project-")));
  const project: Project = {
    root,
    configPath: join(root, "signalbox.config.ts"),
    path: (name) => join(root, name),
    read: (name) => readFileSync(join(root, name), "utf8"),
    write(contents): void {
      for (const [name, text] of Object.entries(contents)) {
        mkdirSync(dirname(join(root, name)), { recursive: true });
        writeFileSync(join(root, name), text);
      }
    },
    lineOf(name, text): number {
      const lines = project.read(name).split("\n");
      const index = lines.findIndex((line) => line.includes(text));
      if (index < 0) throw new Error(`${name} has no line with ${text}`);
      return index + 1;
    },
    remove: () => rmSync(root, { recursive: true, force: true }),
  };
  project.write(typeof files === "string" ? { "signalbox.config.ts": files } : files);
  return project;
}
