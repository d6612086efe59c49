// Checks a witness's note with Go's sumdb/note, as c2sp.org/tlog-cosignature describes it.
//
//	cosigned NOTE_FILE LOG_VERIFIER_KEY WITNESS_VERIFIER_KEY
package main

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

type witness struct {
	name string
	key  ed25519.PublicKey
}

func (w witness) Name() string { return w.name }

func (w witness) KeyHash() uint32 {
	digest := sha256.Sum256(append([]byte(w.name+"\n\x04"), w.key...))
	return binary.BigEndian.Uint32(digest[:])
}

func (w witness) Verify(text, signature []byte) bool {
	signed := fmt.Sprintf("cosignature/v1\ntime %d\n%s", binary.BigEndian.Uint64(signature), text)
	return ed25519.Verify(w.key, []byte(signed), signature[8:])
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	parts := strings.SplitN(os.Args[3], "+", 3)
	cosigner := witness{parts[0], must(base64.StdEncoding.DecodeString(parts[2]))[1:]}
	known := note.VerifierList(must(note.NewVerifier(os.Args[2])), cosigner)
	for _, signature := range must(note.Open(must(os.ReadFile(os.Args[1])), known)).Sigs {
		fmt.Println(signature.Name)
	}
}
