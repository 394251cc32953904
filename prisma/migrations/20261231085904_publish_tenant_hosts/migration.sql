-- Nodes learn the hosts that tenants already have. The revision is the clock in microseconds, as for any entry.
INSERT INTO "PublishedService" ("tenant", "service", "revision", "version", "document")
SELECT "tenant", '@hosts', (extract(epoch FROM now()) * 1000000)::bigint, NULL,
       json_build_object('hosts', json_agg("host" ORDER BY "host"))::text
FROM "TenantHost"
GROUP BY "tenant";
