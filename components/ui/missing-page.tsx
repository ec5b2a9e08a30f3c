import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { hasCode } from "../api/client";
import { sentenceCase } from "./format";
import { Page } from "./page";
import { Panel } from "./panel";
import { Empty, Loaded, type Loadable } from "./states";

interface MissingPageProps {
  noun: string;
  id: string;
  query: Loadable<unknown>;
  /** Why there may be none, and where to look. */
  children: ReactNode;
}

/** The page of one thing, while that is loading, cannot be loaded or does not exist. */
export function MissingPage({ noun, id, query, children }: MissingPageProps): ReactNode {
  return (
    <Page title={`${sentenceCase(noun)} #${id}`}>
      <Panel flush>
        {hasCode(query.error, "not_found") || hasCode(query.error, "invalid") ? (
          <Empty icon={SearchX} title={`There is no such ${noun}`}>
            {children}
          </Empty>
        ) : (
          <Loaded query={query} rows={8} />
        )}
      </Panel>
    </Page>
  );
}
