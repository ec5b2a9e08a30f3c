import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createProject } from "../../../test-support/project";
import { findCgroup, privateMb } from "./cgroup";
import { defaultWorkerMemoryMb } from "./memory-guard";

const MIB = 2 ** 20;
const V2 = "30 24 0:26 / /sys/fs/cgroup rw,nosuid - cgroup2 cgroup2 rw\n";
const v1 = (root) => `35 25 0:31 ${root} /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n`;

function find(cgroup, mountinfo, files) {
  const inside = Object.entries(files).map(([name, text]) => [`sys/fs/cgroup/${name}`, `${text}\n`]);
  const { root } = createProject({
    "proc/self/cgroup": cgroup,
    "proc/self/mountinfo": mountinfo,
    ...Object.fromEntries(inside),
  });
  return findCgroup(root);
}

test("v2: the tightest limit on the way up counts, and the page cache does not", () => {
  const cgroup = find("0::/pod/app\n", V2, {
    "pod/app/memory.max": "max",
    "pod/memory.max": 1024 * MIB,
    "pod/memory.stat": `anon ${300 * MIB}\nfile ${700 * MIB}\nshmem ${20 * MIB}\nanon_thp 1`,
    "memory.max": 1500 * MIB,
  });
  expect([cgroup.limitMb, cgroup.usedMb(), defaultWorkerMemoryMb(cgroup)]).toEqual([1024, 320, 614]);
});

test("v1: a container that has its own group mounted as the root", () => {
  const cgroup = find("5:cpu:/other\n4:memory:/docker/abc\n0::/\n", v1("/docker/abc"), {
    "memory/memory.limit_in_bytes": 512 * MIB,
    "memory/memory.stat": `rss 1\ntotal_cache ${400 * MIB}\ntotal_rss ${100 * MIB}\ntotal_rss_huge 1`,
  });
  expect([cgroup.limitMb, cgroup.usedMb()]).toEqual([512, 100]);
});

test.runIf(existsSync(`/proc/self/task/${process.pid}/children`))(
  "a process's memory includes that of the programs that it has started",
  async () => {
    const hold =
      "const held = Buffer.alloc(100 * 2 ** 20, 1); console.log(); process.stdin.on('end', () => held).resume()";
    const shell = spawn("sh", ["-c", '"$0" -e "$1"; true', process.execPath, hold]);
    onTestFinished(() => void shell.stdin.end());
    await once(shell.stdout, "data");
    expect(privateMb(shell.pid)).toBeGreaterThan(100);
  },
);

test("with no limit, or no cgroups, the default is 2048", () => {
  const found = [
    find("0::/\n", V2, { "memory.max": "max" }),
    find("4:memory:/\n", v1("/"), { "memory/memory.limit_in_bytes": "9223372036854771712" }),
    findCgroup(createProject().root),
  ];
  expect(found.map(defaultWorkerMemoryMb)).toEqual([2048, 2048, 2048]);
});
