import { readFileSync } from "node:fs";
import { totalmem } from "node:os";
import { dirname, join, relative } from "node:path";

export interface Cgroup {
  limitMb: number;
  /** What all of its processes hold that the kernel cannot take back, so without the page cache. */
  usedMb(): number;
  /** How many of its processes the kernel has ended for a lack of memory. */
  kernelKills(): number;
}

const VERSIONS = [
  {
    member: /^\d+:(?:[^:]*,)?memory(?:,[^:]*)?:(.*)$/m,
    mount: / - cgroup \S+ \S*\bmemory\b/,
    limit: "memory.limit_in_bytes",
    used: /^total_(?:rss|shmem) (\d+)$/gm,
    events: "memory.oom_control",
  },
  {
    member: /^0::(.*)$/m,
    mount: / - cgroup2 /,
    limit: "memory.max",
    used: /^(?:anon|shmem) (\d+)$/gm,
    events: "memory.events",
  },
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
  const found = VERSIONS.flatMap(({ member, mount, limit, used, events }) => {
    const group = member.exec(groups)?.[1];
    const mountLine = mounts.split("\n").findLast((line) => mount.test(line));
    if (group === undefined || mountLine === undefined) return [];
    const folders = foldersOf(group, mountLine);
    // A kill is counted in the group of its victim.
    const kernelKills = (): number =>
      Number(/^oom_kill (\d+)$/m.exec(read(join(root, folders[0] as string, events)))?.[1] ?? 0);
    return folders.map((folder) => ({
      kernelKills,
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

/** The memory of a process and of those that it has started, without their programs' pages. It is 0 once it has gone. */
export function privateMb(pid: number): number {
  const own = Number(/^RssAnon:\s*(\d+)/m.exec(read(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
  const children = read(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return children.reduce((sum, child) => sum + privateMb(Number(child)), own);
}
