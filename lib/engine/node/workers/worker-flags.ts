import { isSizedBy, YOUNG_HELD } from "../../../runtime/heap-flags";

// Each thread that has optimised code keeps the memory that it used, which adds 3 MB to a busy worker.
const ONE_COMPILER = "--no-concurrent-recompilation";

/**
 * Node's own options for a worker process. Its watchdog lets the heap grow if its handlers prove heavy. It also sets
 * `--optimize-for-size`, which from the start would limit the young generation for good.
 */
export function workerFlags(env: NodeJS.ProcessEnv): string[] {
  return isSizedBy(env.NODE_OPTIONS) ? [] : [YOUNG_HELD, ONE_COMPILER];
}
