import { useQueryState } from "nuqs";

/** The subscription whose editor is open, kept in the URL as `edit`. */
export function useEditedId(): [string | null, (id: string | null) => void] {
  const [id, setId] = useQueryState("edit");
  return [id, (next) => void setId(next)];
}
