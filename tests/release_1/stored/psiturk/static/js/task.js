var psiTurk = new PsiTurk(uniqueId, adServerLoc, mode);
