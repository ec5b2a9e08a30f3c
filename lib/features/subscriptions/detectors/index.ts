import { failedDeliveries } from "./failed-deliveries";
import { missedDeliveries } from "./missed-deliveries";
import { scheduleDropped } from "./schedule-dropped";
import { scheduleHerd } from "./schedule-herd";

export const detectors = [failedDeliveries, missedDeliveries, scheduleDropped, scheduleHerd];
