import { fallingBehind } from "./falling-behind";
import { memoryGrowth } from "./memory-growth";
import { slowerThanUsual } from "./slower-than-usual";

export const detectors = [fallingBehind, memoryGrowth, slowerThanUsual];
