import { consoleUrl } from "@/lib/model/api/url";
import { useRouter } from "next/navigation";
import { url } from "../api/url";

/** What the Look-back view keeps besides its range. With `page`, that view has a range of its own, and shows it. */
export type LookBackScope = Partial<Record<"queue" | "task" | "sort", string | null>> & { page?: string };

/** Opens a range in the Look-back view, as a step that the browser's Back undoes. */
export function useLookBack({ page = url("/look-back"), ...scope }: LookBackScope = {}): (
  from: number,
  to: number,
) => void {
  const router = useRouter();
  return (from, to) => {
    const href = consoleUrl(page, { query: { from: new Date(from), to: new Date(to), ...scope } });
    if (location.pathname === page) history.pushState(null, "", href);
    else router.push(href);
  };
}
