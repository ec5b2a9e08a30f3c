import { tellDomainsEffect, type RecipientDomains } from "@/lib/features/subscriptions/model/recipient-limit";
import { messageOf } from "@/lib/model/errors";
import { formatCount } from "@/lib/model/text/words";
import { Pencil } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useExpectation } from "../api/use-edit";
import { useLive } from "../api/use-live";
import { usePreview } from "../plans/use-preview";
import {
  Checkbox,
  Code,
  ConfirmDialog,
  DialogButton,
  Field,
  formatTime,
  Loaded,
  Notice,
  Panel,
  Textarea,
} from "../ui";

function DomainsDialog({ stored }: { stored: RecipientDomains }): ReactNode {
  const [text, setText] = useState(stored.domains.join("\n"));
  const [limitWebhooks, setLimitWebhooks] = useState(stored.limitWebhooks);
  const edit = useExpectation({ domains: stored.domains, limitWebhooks: stored.limitWebhooks });
  const body = { domains: text.split(/[\s,;]+/).filter(Boolean), limitWebhooks };
  const { data: effect, error } = usePreview(["domains", body], () =>
    api.patch("/recipient-domains", { body: { ...body, dryRun: true } }),
  );
  return (
    <ConfirmDialog
      title="Allowed domains"
      confirmLabel="Save"
      needs="admin"
      destructive={Boolean(effect?.stopped)}
      disabled={!effect}
      onConfirm={() =>
        edit.save((expected) => api.patch("/recipient-domains", { body: { ...body, expected } }))
      }
      success={(done) => tellDomainsEffect(done).slice(0, 2).join(" ")}
    >
      <Field
        label="Domains"
        hint="One to a line. *.example.com stands for all below example.com. Left empty, there is no limit."
        error={error && messageOf(error).replace(/^domains\S*: /, "")}
      >
        <Textarea
          autoFocus
          placeholder="example.com"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </Field>
      <Checkbox
        label="Limit webhooks too"
        hint="To these domains, and the hosts in the config's allowHosts. Otherwise a report can leave by webhook."
        checked={limitWebhooks}
        onChange={({ target }) => setLimitWebhooks(target.checked)}
      />
      {effect && (
        <Notice tone={effect.stopped > 0 ? "warn" : undefined}>{tellDomainsEffect(effect).join(" ")}</Notice>
      )}
      {effect && effect.stopped > 0 && (
        <ul aria-label="Stopped subscriptions" className="flex flex-col gap-1">
          {effect.examples.map(({ id, name, outside }) => (
            <li key={id} className="wrap-anywhere">
              {name} <span className="text-muted">{outside}</span>
            </li>
          ))}
          {effect.stopped > effect.examples.length && (
            <li className="text-muted">And {formatCount(effect.stopped - effect.examples.length)} more</li>
          )}
        </ul>
      )}
    </ConfirmDialog>
  );
}

function Domains({ domains, limitWebhooks, changed }: RecipientDomains): ReactNode {
  if (domains.length === 0) return <p className="text-muted">Reports may go to any domain.</p>;
  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap gap-1.5">
        {domains.map((domain) => (
          <Code key={domain}>{domain}</Code>
        ))}
      </div>
      <p className="text-muted">
        Reports, tests and notes to owners are mailed only to these.{" "}
        {limitWebhooks ? "Webhooks are limited too." : "Webhooks may go to any host."}
        {changed && ` Set by ${changed.by}, ${formatTime(changed.at)}.`}
      </p>
    </div>
  );
}

export function DomainsPanel(): ReactNode {
  const query = useLive("/recipient-domains");
  const edit = query.data && (
    <DialogButton size="sm" icon={Pencil} needs="admin" dialog={<DomainsDialog stored={query.data} />}>
      Edit domains
    </DialogButton>
  );
  return (
    <Panel title="Allowed domains" actions={edit}>
      <Loaded query={query} rows={1}>
        {(stored) => <Domains {...stored} />}
      </Loaded>
    </Panel>
  );
}
