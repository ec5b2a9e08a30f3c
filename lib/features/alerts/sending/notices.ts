// What another feature needs to mail a notice as an alert is mailed, from an outbox of its own.
export { composeNotice } from "../compose";
export { readSetup, type Setup } from "../stored-settings";
export { CLAIM_MS, LONGEST_WAIT_MS, waitAfter } from "./outbox";
export { mailNotice } from "./send-alert";
