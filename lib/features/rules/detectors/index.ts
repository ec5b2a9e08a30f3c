import { heldRules } from "./held-rules";
import { ruleBroken } from "./rule-broken";

export const detectors = [heldRules, ruleBroken];
