-- AlterTable
ALTER TABLE "Installation" ADD COLUMN     "requestedSchema" TEXT;
