-- AlterTable
ALTER TABLE "Webhook" ADD COLUMN     "serviceAccountId" UUID;
