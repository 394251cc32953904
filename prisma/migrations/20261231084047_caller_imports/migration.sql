-- CreateTable
CREATE TABLE "CallerImport" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,
    "result" TEXT,

    CONSTRAINT "CallerImport_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "CallerImportPart" (
    "importId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "rowCount" INTEGER NOT NULL,
    "rows" TEXT NOT NULL,

    CONSTRAINT "CallerImportPart_pkey" PRIMARY KEY ("importId","number")
);

-- CreateIndex
CREATE INDEX "CallerImport_tenant_idx" ON "CallerImport"("tenant");

-- AddForeignKey
ALTER TABLE "CallerImportPart" ADD CONSTRAINT "CallerImportPart_importId_fkey" FOREIGN KEY ("importId") REFERENCES "CallerImport"("id") ON DELETE CASCADE ON UPDATE CASCADE;
