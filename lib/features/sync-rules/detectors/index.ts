import { semaphoresExhausted } from "./semaphores-exhausted";

export const detectors = [semaphoresExhausted];
