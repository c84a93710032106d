package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
)

// settleSubcommand is run by the Python client's installer, in images that may have no sha256sum and no mv.
const settleSubcommand = "settle"

// settle checks this program's file against a SHA-256 sum, and then gives it its lasting name.
func settle(args []string) error {
	if len(args) != 2 {
		return errors.New("settle needs a checksum and a path")
	}
	self, want, lasting := os.Args[0], args[0], args[1]
	file, err := os.Open(self)
	sum := sha256.New()
	if err == nil {
		defer file.Close()
		_, err = io.Copy(sum, file)
	}
	if err == nil && hex.EncodeToString(sum.Sum(nil)) != want {
		err = errors.New("this file has the wrong checksum")
	}
	if err == nil && self != lasting {
		err = os.Rename(self, lasting)
	}
	if err == nil {
		_, err = fmt.Println("intact") // A status of 0 would prove nothing, since a shell runs an empty file with success.
	}
	return err
}
