// Loaded first by a benchmark's processes. Each profiles itself while the file `on` is in the folder PROFILES, and then
// writes its profile there. It needs Node 22.18 or later, which runs TypeScript.
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";

const folder = process.env.PROFILES ?? "";
let session: Session | undefined;

function obey(): void {
  const isOn = existsSync(join(folder, "on"));
  const path = join(folder, String(process.pid));
  if (isOn && !session) {
    session = new Session();
    session.connect();
    session.post("Profiler.enable");
    session.post("Profiler.setSamplingInterval", { interval: 500 });
    session.post("Profiler.start");
    writeFileSync(`${path}.started`, "");
  } else if (!isOn && session) {
    session.post("Profiler.stop", (_, { profile }) =>
      writeFileSync(`${path}.started`, JSON.stringify(profile)),
    );
    renameSync(`${path}.started`, `${path}.cpuprofile`);
    session.disconnect();
    session = undefined;
  }
}

if (isMainThread) setInterval(obey, 200).unref();
