import { judgeKeys, type RedactionKeys } from "./secret-names";

/** An id or a short name, and so no address, path, sentence or object. A UUID fits. */
const SHORT_KEY = /^[\p{L}\p{N}_.:-]{1,36}$/u;

/**
 * Whether a finding may name a key. It comes from users' data, and an alert goes to anyone who reads its channel. `path` is
 * where the payload has it.
 */
export function mayShowKey(value: string, path: string, keys: RedactionKeys): boolean {
  return SHORT_KEY.test(value) && ![...path.split("."), value].some(judgeKeys(keys));
}
