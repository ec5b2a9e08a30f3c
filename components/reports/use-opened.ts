import { parseAsBoolean, parseAsString, useQueryStates } from "nuqs";
import { url } from "../api/url";

/** A report's name, or a new one. */
export type Opened = { name: string } | "new" | null;

/** The report that fills the page, kept in the URL as `report` or `new`. */
export function useOpened(): [Opened, (opened: Opened, history?: "push" | "replace") => void] {
  const [state, setState] = useQueryStates({ report: parseAsString, new: parseAsBoolean });
  return [
    state.report === null ? (state.new ? "new" : null) : { name: state.report },
    (opened, history = "push") =>
      void setState(
        { report: opened && opened !== "new" ? opened.name : null, new: opened === "new" || null },
        { history, scroll: history === "push" },
      ),
  ];
}

export const reportUrl = (report: string): string => url("/reports", { query: { report } });
export const subscribeUrl = (task: string): string => url("/subscriptions", { query: { edit: "new", task } });
