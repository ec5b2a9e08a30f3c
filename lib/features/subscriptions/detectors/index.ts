import { failedDeliveries } from "./failed-deliveries";
import { missedDeliveries } from "./missed-deliveries";
import { scheduleHerd } from "./schedule-herd";

export const detectors = [failedDeliveries, missedDeliveries, scheduleHerd];
