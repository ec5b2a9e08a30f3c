import { decodeSegment } from "../../model/api/url";
import { SignalboxError } from "../../model/errors";
import type { Route } from "../route";

export interface Match {
  route: Route;
  /** Still percent-encoded. */
  params: Record<string, string>;
}

/** The routes of a path, one for each method. A literal segment wins over a parameter. */
export function matchRoutes(routes: readonly Route[], path: string): Match[] {
  // Split before decoding, so that a name may hold a slash.
  const segments = path.replace(/\/$/, "").split("/");
  const matches = routes.flatMap((route) => {
    const pattern = route.path.split("/");
    if (pattern.length !== segments.length) return [];
    const params: Record<string, string> = {};
    for (const [index, part] of pattern.entries()) {
      const segment = segments[index] ?? "";
      if (part.startsWith(":") && segment) params[part.slice(1)] = segment;
      else if (part !== segment) return [];
    }
    return [{ route, params }];
  });
  const paramCount = (match: Match): number => Object.keys(match.params).length;
  const fewest = Math.min(...matches.map(paramCount));
  return matches.filter((match) => paramCount(match) === fewest);
}

export function decodeParams(params: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(params).map(([name, value]) => {
      try {
        return [name, decodeSegment(value)];
      } catch {
        throw new SignalboxError("invalid", `${name}: is not percent-encoded properly; write % as %25`);
      }
    }),
  );
}
