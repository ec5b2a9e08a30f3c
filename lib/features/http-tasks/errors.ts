import { deliveryError, isDeliveryError, type Fault } from "../../destinations/delivery-error";

/** A webhook's error, as a task's. It steers retries the same way. Its stack would show only our own code. */
export function asTaskError(error: unknown, reword = (message: string): string => message): unknown {
  if (!isDeliveryError(error)) return error;
  return Object.assign(error, { name: "HttpTaskError", message: reword(error.message), stack: "" });
}

export function taskError(message: string, fault: Fault): unknown {
  return asTaskError(deliveryError(message, fault));
}
