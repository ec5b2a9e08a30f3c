import { useRouter } from "next/navigation";
import { url } from "../api/url";

/** What the Look-back view keeps besides its range. */
export type LookBackScope = Partial<Record<"queue" | "task" | "sort", string | null>>;

/** Opens a range in the Look-back view, as a step that the browser's Back undoes. */
export function useLookBack(scope?: LookBackScope): (from: number, to: number) => void {
  const router = useRouter();
  return (from, to) => {
    const href = url("/look-back", { query: { from: new Date(from), to: new Date(to), ...scope } });
    if (location.pathname === url("/look-back")) history.pushState(null, "", href);
    else router.push(href);
  };
}
