import { SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/suggest";
import type { CreatedToken, Token } from "../../server/access/model/tokens";
import { withApi, type ApiFlags } from "../local-api";
import { print, printPage, printReply } from "../print";
import { say } from "../report";

export function listTokens(flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const page = { items: await api.all<Token>("GET /tokens"), nextCursor: null };
    printPage(flags, page, ["ID", "NAME", "ROLE", "CREATED BY", "EXPIRES", "LAST USED"], (token) => [
      token.id,
      token.name ?? "(sign-in link)",
      token.role,
      token.createdBy,
      token.expired ? "expired" : (token.expiresAt ?? "never"),
      token.lastUsedAt ?? "never",
    ]);
  });
}

/** The token is alone on standard output, for `$(signalbox tokens create ...)`. */
export function createToken(
  name: string,
  flags: ApiFlags & { role: string; expiresIn?: string },
): Promise<void> {
  return withApi(flags, async (api) => {
    const body = { name, role: flags.role, expiresIn: flags.expiresIn };
    printReply(flags, await api.call<CreatedToken>("POST /tokens", { body }), ({ token }) => [token]);
    if (!flags.json) say("Copy it now: it cannot be shown again.");
  });
}

export function revokeToken(which: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const tokens = await api.all<Token>("GET /tokens");
    const token = tokens.find(({ name }) => name === which) ?? tokens.find(({ id }) => id === which);
    if (!token) {
      const names = tokens.flatMap(({ name }) => name ?? []);
      throw new SignalboxError("not_found", `There is no token "${which}".${didYouMean(which, names)}`);
    }
    await api.call("DELETE /tokens/:id", { params: { id: token.id } });
    print([`Revoked token ${token.name ?? token.id}.`]);
  });
}
