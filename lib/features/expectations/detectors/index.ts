import { didNotRun } from "./did-not-run";

export const detectors = [didNotRun];
