import { failedDeliveries } from "./failed-deliveries";
import { missedDeliveries } from "./missed-deliveries";
import { ownerNotTold } from "./owner-not-told";
import { scheduleHerd } from "./schedule-herd";

export const detectors = [failedDeliveries, missedDeliveries, scheduleHerd, ownerNotTold];
