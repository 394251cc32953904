-- AlterTable
ALTER TABLE "Account" ADD COLUMN     "disabled" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "AuditEntry" ADD COLUMN     "token" TEXT;

-- AlterTable
ALTER TABLE "Link" ADD COLUMN     "sponsorId" UUID;

-- AlterTable
ALTER TABLE "PasswordAttempts" ADD COLUMN     "emailHash" TEXT;

-- AlterTable
ALTER TABLE "Token" ADD COLUMN     "endedIn" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- CreateIndex
CREATE INDEX "Token_sponsorId_idx" ON "Token"("sponsorId");

-- AddForeignKey
ALTER TABLE "Token" ADD CONSTRAINT "Token_sponsorId_fkey" FOREIGN KEY ("sponsorId") REFERENCES "Account"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- The audit log tells who made each open link: a person, or the person behind a service account's token.
UPDATE "Link" SET "sponsorId" = (
  SELECT CASE actor."kind"
           WHEN 'person' THEN actor."id"
           ELSE (SELECT "sponsorId" FROM "Token"
                 WHERE "accountId" = actor."id" AND "createdAt" <= entry."at"
                 ORDER BY "createdAt" DESC LIMIT 1)
         END
  FROM "AuditEntry" entry JOIN "Account" actor ON actor."id" = entry."actorId"
  WHERE entry."action" = CASE "Link"."kind" WHEN 'reset' THEN 'person.create-reset-link' ELSE 'invitation.create' END
    AND entry."subject" = "Link"."email"
    AND entry."tenant" IS NOT DISTINCT FROM "Link"."tenant"
  ORDER BY entry."id" DESC LIMIT 1
)
WHERE "kind" = 'invitation' OR ("kind" = 'reset' AND "role" IS NULL);

-- It also tells which tenants a personal token's person has left. Where they are back, the token may be in use.
UPDATE "Token" SET "endedIn" = departures."tenants"
FROM (
  SELECT token."id", array_agg(DISTINCT entry."tenant") AS "tenants"
  FROM "Token" token
  JOIN "Account" person ON person."id" = token."accountId" AND person."kind" = 'person'
  JOIN "AuditEntry" entry
    ON entry."action" = 'member.remove' AND entry."subject" = person."handle" AND entry."at" > token."createdAt"
  WHERE NOT EXISTS (SELECT FROM "Membership" WHERE "accountId" = person."id" AND "tenant" = entry."tenant")
  GROUP BY token."id"
) departures
WHERE "Token"."id" = departures."id";
