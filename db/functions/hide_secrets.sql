-- Rewrites text that holds one of `stems` or matches `keys`, and so may hold a secret. Each of `steps` is a LIKE pattern
-- that says whether to take it, then a regular expression, its replacement and its flags.
--
-- The steps are slow, and a search needs only to know that `sought` is outside every secret. So a rough cut is tried
-- first: it drops each plain member whose key holds a stem, and all that follows any other stem.
create or replace function signalbox.hide_secrets(body text, sought text, stems text[], keys text, steps text[]) returns text
language plpgsql immutable parallel safe cost 1000 as $$
declare
  member constant text := E'[\\w.-]*": ?(?:"[^"\\\\]*"|true|false|null|-?[0-9.]+[,}])';
  folded constant text collate "C" := lower(body collate "C");
  rough text collate "C" := folded;
  suspect boolean := coalesce(body ~* keys, false);
  stem text;
  step text[];
begin
  if body is null then return null; end if;
  if suspect then
    rough := regexp_replace(regexp_replace(body, keys || member, chr(1), 'gi'), keys || '.*', '', 'i');
    rough := lower(rough);
  end if;
  foreach stem in array stems loop
    continue when strpos(folded, stem) = 0;
    suspect := true;
    exit when sought is null;
    rough := split_part(regexp_replace(rough, replace(stem, E'\\', E'\\\\') || member, chr(1), 'g'), stem, 1);
  end loop;
  if not suspect then return body; end if;
  if strpos(rough, lower(sought collate "C")) > 0 then return rough; end if;
  foreach step slice 1 in array steps loop
    if body like step[1] then body := regexp_replace(body, step[2], step[3], step[4]); end if;
  end loop;
  return body;
end $$;
