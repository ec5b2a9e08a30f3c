import { searchText } from "@/lib/model/text/search-text";
import { parseAsString, useQueryStates } from "nuqs";

export interface Filters<Key extends string> {
  /** The filters that are set, ready to be a request's query or a bulk action's filter. */
  values: Partial<Record<Key, string>>;
  /** Null or "" clears a filter. Any change goes back to the first page. */
  set: (changes: Partial<Record<Key, string | null>>) => void;
  clear: () => void;
  active: boolean;
  cursor: string | undefined;
  setCursor: (cursor: string | null) => void;
}

/** A list's filters and page, kept in the URL under the API's own names. */
export function useFilters<Key extends string>(keys: readonly Key[]): Filters<Key> {
  const [state, setState] = useQueryStates(
    Object.fromEntries([...keys, "cursor"].map((key) => [key, parseAsString])),
  );
  const entries = keys.flatMap((key) => (searchText(state[key] ?? "") ? [[key, state[key]]] : []));
  return {
    values: Object.fromEntries(entries) as Partial<Record<Key, string>>,
    set: (changes) =>
      void setState({
        ...Object.fromEntries(
          Object.entries<string | null | undefined>(changes).map(([key, value]) => [key, value || null]),
        ),
        cursor: null,
      }),
    clear: () => void setState(null),
    active: entries.length > 0,
    cursor: state.cursor ?? undefined,
    setCursor: (cursor) => void setState({ cursor }, { history: "push", scroll: true }),
  };
}
