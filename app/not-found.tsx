import { Signpost } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "@/components/api/url";
import { Shell } from "@/components/shell/shell";
import { Link } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { Panel } from "@/components/ui/panel";
import { Empty } from "@/components/ui/states";

export default function NotFound(): ReactNode {
  return (
    <Shell>
      <Page title="Page not found">
        <Panel>
          <Empty icon={Signpost} title="There is no view at this address">
            Check the link, or start from the <Link href={url("/")}>Overview</Link>.
          </Empty>
        </Panel>
      </Page>
    </Shell>
  );
}
