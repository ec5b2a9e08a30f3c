import type { Identity } from "../identity";

// Rows belong to an analyst by a key. Ids are never used twice, so a new user or token of an old name inherits nothing.

export const userKey = (id: string): string => `user-id:${id}`;
export const tokenKey = (id: string): string => `token-id:${id}`;
/** For a name that a proxy vouches for, and that is no user's. */
export const proxyKey = (name: string): string => `proxy:${name.toLowerCase()}`;

export function analystKey({ accountId, tokenId, actor }: Identity): string {
  if (accountId) return userKey(accountId);
  return tokenId ? tokenKey(tokenId) : proxyKey(actor.replace(/^user:/, ""));
}
