import { fanOutOwner } from "./fan-out";
import { stepOwners } from "./steps";
import { deliveryOwner } from "./subscriptions";
import { writeOwner } from "./sync-rules";

/**
 * The features that own jobs. This list is apart from index.ts, since the library's client needs it, and an application's
 * bundler would follow that one to every route, command and page.
 */
export const jobOwners = [fanOutOwner, writeOwner, deliveryOwner, ...stepOwners];
