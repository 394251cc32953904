-- CreateTable
CREATE TABLE "Refusal" (
    "id" BIGSERIAL NOT NULL,
    "tenant" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "refusalId" TEXT NOT NULL,
    "sender" TEXT NOT NULL,
    "address" TEXT,
    "service" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "location" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "limits" TEXT NOT NULL,
    "identities" TEXT[],
    "names" TEXT[],
    "plan" TEXT,
    "method" TEXT,
    "path" TEXT,
    "requestId" TEXT,
    "traceId" TEXT,
    "count" INTEGER NOT NULL,

    CONSTRAINT "Refusal_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "Refusal_tenant_at_idx" ON "Refusal"("tenant", "at");

-- CreateIndex
CREATE INDEX "Refusal_at_idx" ON "Refusal"("at");
