import { readFileSync } from "node:fs";
import { totalmem } from "node:os";
import { dirname, join, relative } from "node:path";

export interface Cgroup {
  limitMb: number;
  /** What all of its processes hold that the kernel cannot take back, so without the page cache. */
  usedMb(): number;
}

const VERSIONS = [
  {
    member: /^\d+:(?:[^:]*,)?memory(?:,[^:]*)?:(.*)$/m,
    mount: / - cgroup \S+ \S*\bmemory\b/,
    limit: "memory.limit_in_bytes",
    used: /^total_(?:rss|shmem) (\d+)$/gm,
  },
  { member: /^0::(.*)$/m, mount: / - cgroup2 /, limit: "memory.max", used: /^(?:anon|shmem) (\d+)$/gm },
];

function read(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The folder of a group and those of its parents, as far up as the mount shows them. */
function foldersOf(group: string, mountLine: string): string[] {
  const [, , , mountRoot = "/", mountPoint = "/"] = mountLine.split(" ");
  const inside = relative(mountRoot, group);
  const folders = [inside.startsWith("..") ? mountPoint : join(mountPoint, inside)];
  for (let [last = ""] = folders; last.length > mountPoint.length;) folders.push((last = dirname(last)));
  return folders;
}

/** The tightest memory limit that this process is under, by cgroup v1 or v2, if that is less than the machine has. */
export function findCgroup(root = "/"): Cgroup | undefined {
  const [groups, mounts] = [read(join(root, "proc/self/cgroup")), read(join(root, "proc/self/mountinfo"))];
  const found = VERSIONS.flatMap(({ member, mount, limit, used }) => {
    const group = member.exec(groups)?.[1];
    const mountLine = mounts.split("\n").findLast((line) => mount.test(line));
    if (group === undefined || mountLine === undefined) return [];
    return foldersOf(group, mountLine).map((folder) => ({
      limitMb: Math.floor(Number.parseInt(read(join(root, folder, limit))) / 2 ** 20),
      usedMb: (): number =>
        [...read(join(root, folder, "memory.stat")).matchAll(used)].reduce(
          (sum, [, bytes]) => sum + Number(bytes) / 2 ** 20,
          0,
        ),
    }));
  });
  return found
    .filter(({ limitMb }) => limitMb < totalmem() / 2 ** 20)
    .sort((a, b) => a.limitMb - b.limitMb)[0];
}

/** A process's own memory, without the program's pages, which all workers share. It is 0 once the process has gone. */
export function privateMb(pid: number): number {
  return Number(/^RssAnon:\s*(\d+)/m.exec(read(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
}
