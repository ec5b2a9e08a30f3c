import { bufferLag } from "./buffer-lag";

export const detectors = [bufferLag];
