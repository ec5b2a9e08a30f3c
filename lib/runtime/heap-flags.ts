// V8 does not promise to obey a flag that is set after its start. small-heap.test.ts fails if it no longer does.

export const YOUNG_HELD = "--semi-space-growth-factor=1";
export const YOUNG_GROWS = "--semi-space-growth-factor=2";

/**
 * For a worker with light jobs, whose heap would otherwise more than double it under any steady load. The trigger has
 * V8 collect at a quarter of the 8 MB of garbage that it allows even the smallest old generation.
 */
export const SMALL = `${YOUNG_HELD} --optimize-for-size --incremental-marking-hard-trigger=25`;
export const ROOMY = `${YOUNG_HELD} --no-optimize-for-size --incremental-marking-hard-trigger=0`;
export const USUAL = `${YOUNG_GROWS} --no-optimize-for-size --incremental-marking-hard-trigger=0`;

/** Whether the user has sized the young generation, in which case we leave the heap alone. */
export function isSizedBy(nodeOptions = ""): boolean {
  return /semi[-_]space/.test(nodeOptions);
}
