import type { Detector } from "./detector";

/** Causes come before their effects: a detector stays quiet about what an earlier one explains. */
export const detectors: Detector[] = [];
