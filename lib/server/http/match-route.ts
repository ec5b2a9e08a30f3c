import { decodeSegment } from "../../model/api/url";
import { SignalboxError } from "../../model/errors";
import type { Route } from "../route";

function fits(pattern: string[], segments: string[]): boolean {
  return (
    pattern.length === segments.length &&
    pattern.every((part, at) => (part.startsWith(":") ? segments[at] !== "" : segments[at] === part))
  );
}

/** The routes of a path, one for each method. A literal segment wins over a parameter. */
export function matchRoutes(routes: readonly Route[], path: string): Route[] {
  const segments = path.replace(/\/$/, "").split("/");
  const matches = routes.filter((route) => fits(route.path.split("/"), segments));
  const fewest = Math.min(...matches.map((route) => route.path.split(":").length));
  return matches.filter((route) => route.path.split(":").length === fewest);
}

/** The path is split before it is decoded, so that a name may hold a slash. */
export function readParams(route: Route, path: string): Record<string, string> {
  const segments = path.split("/");
  const params: Record<string, string> = {};
  for (const [at, part] of route.path.split("/").entries()) {
    try {
      if (part.startsWith(":")) params[part.slice(1)] = decodeSegment(segments[at] ?? "");
    } catch {
      throw new SignalboxError(
        "invalid",
        `${part.slice(1)}: is not percent-encoded properly; write % as %25`,
      );
    }
  }
  return params;
}
