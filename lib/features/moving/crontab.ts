import JSON5 from "json5";
import { existsSync, readFileSync } from "node:fs";
import { messageOf, SignalboxError } from "../../model/errors";
import type { OldSchedule } from "./source";

const USUAL_FILE = "crontab";
const LINE = /^((?:[\d*/,-]+\s+){5})([_a-zA-Z][\w:/-]*)(?:\s+\?(\S+))?(?:\s+(\{.*\}))?$/;

function toSchedule(line: string): OldSchedule {
  const [, fields, task, query, payload] = LINE.exec(line) ?? [];
  if (!fields || !task) throw new Error("expected five fields and a task, then any ?options and {payload}");
  const options = new URLSearchParams(query);
  return {
    name: options.get("id") ?? task,
    cron: fields.trim().replace(/\s+/g, " "),
    task,
    catchUp: options.has("fill") ? "all" : "none",
    payload: payload && JSON.stringify(JSON5.parse(payload)),
    lostOptions: [...options].filter(([name]) => name !== "id").map((option) => option.join("=")),
  };
}

/** The schedules in a crontab of graphile-worker. Without a path it is the usual file, if that exists. */
export function readCrontab(path: string | undefined): OldSchedule[] {
  if (path === undefined && !existsSync(USUAL_FILE)) return [];
  const file = path ?? USUAL_FILE;
  let place = file;
  try {
    return readFileSync(file, "utf8")
      .split("\n")
      .flatMap((text, index) => {
        place = `${file}, line ${index + 1}`;
        const line = text.trim();
        return line === "" || line.startsWith("#") ? [] : toSchedule(line);
      });
  } catch (error) {
    throw new SignalboxError("invalid", `Cannot read the crontab ${place}: ${messageOf(error)}`);
  }
}
