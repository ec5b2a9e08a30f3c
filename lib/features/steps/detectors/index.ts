import { undoFailed } from "./undo-failed";

export const detectors = [undoFailed];
