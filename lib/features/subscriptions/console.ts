import { deliverySchema } from "./model/deliveries";
import { subscriptionSchema } from "./model/subscriptions";

export const namedSchemas = { Delivery: deliverySchema, Subscription: subscriptionSchema };
