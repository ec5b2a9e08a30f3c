import { runningOut } from "./running-out";

export const detectors = [runningOut];
