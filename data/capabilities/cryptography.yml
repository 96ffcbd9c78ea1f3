# Ciphers, hashes and encodings, mostly known by their constants.
---
rule:
  meta:
    name: use AES
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Encrypt Data::AES [C0027.001]
  features:
    - or:
      - mnemonic: aesenc
      - mnemonic: aesdec
      - mnemonic: vaesenc
      - mnemonic: aese
      - mnemonic: aesd
      - bytes: 63 7C 77 7B F2 6B 6F C5 30 01 67 2B FE D7 AB 76 = S-box
      - bytes: 52 09 6A D5 30 36 A5 38 BF 40 A3 9E 81 F3 D7 FB = inverse S-box
      - bytes: A5 63 63 C6 84 7C 7C F8 99 77 77 EE = round table
      - bytes: C6 63 63 A5 F8 7C 7C 84 EE 77 77 99 = round table
      - api: System.Security.Cryptography.Aes::Create
      - api: System.Security.Cryptography.RijndaelManaged::ctor
      - api: System.Security.Cryptography.AesManaged::ctor
      - api: System.Security.Cryptography.AesCryptoServiceProvider::ctor
      - api: crypto/aes::NewCipher
---
rule:
  meta:
    name: use ChaCha or Salsa20
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
  features:
    - or:
      - substring: "expand 32-byte k"
      - bytes: 65 78 70 61 6E 64 20 33 32 2D 62 79 74 65 20 6B
      - and:
        - number: 0x61707865
        - number: 0x3320646E
      - number: 0x3320646E61707865
---
rule:
  meta:
    name: use Blowfish
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Encrypt Data::Blowfish [C0027.002]
  features:
    - or:
      - bytes: 88 6A 3F 24 D3 08 A3 85 2E 8A 19 13 44 73 70 03 22 38 09 A4 = P-array
      - bytes: A6 0B 31 D1 AC B5 DF 98 = S-box
---
rule:
  meta:
    name: use DES
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Encrypt Data::3DES [C0027.004]
  features:
    - or:
      - bytes: 3A 32 2A 22 1A 12 0A 02 3C 34 2C 24 = initial permutation
      - bytes: 39 31 29 21 19 11 09 01 3A 32 2A 22 = key permutation
---
rule:
  meta:
    name: use TEA or XTEA
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
  features:
    - and:
      - or:
        - number: 0x9E3779B9
        - number: 0x61C88647
        - number: 0xC6EF3720
      - instruction:
        - or:
          - mnemonic: shl
          - mnemonic: lsl
        - number: 4
      - instruction:
        - or:
          - mnemonic: shr
          - mnemonic: lsr
        - number: 5
      - characteristic: nzxor
---
rule:
  meta:
    name: set up RC4
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Encrypt Data::RC4 [C0027.009]
  features:
    - and:
      - basic block:
        - and:
          - characteristic: tight loop
          - number: 0x100
      - count(characteristic(tight loop)): 2 or more
      - or:
        - mnemonic: div
        - mnemonic: idiv
        - mnemonic: udiv
        - mnemonic: sdiv
      - count(basic blocks): 16 or fewer
      - or:
        - mnemonic: movzx
        - mnemonic: ldrb
---
rule:
  meta:
    name: use Curve25519
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
  features:
    - and:
      - or:
        - number: 121665
        - number: 121666
      - or:
        - mnemonic: mul
        - mnemonic: imul
        - mnemonic: mulx
        - mnemonic: umulh
---
rule:
  meta:
    name: hash with MD5
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Hashed Message Authentication Code [C0061]
  features:
    - or:
      - 2 or more:
        - number: 0xD76AA478
        - number: 0x28955B88 = its negative
        - number: 0xE8C7B756
        - number: 0x242070DB
      - and:
        - offset: -0x28955B88
        - offset: 0x242070DB
      - bytes: 78 A4 6A D7 56 B7 C7 E8 DB 70 20 24
      - api: System.Security.Cryptography.MD5::Create
      - api: System.Security.Cryptography.MD5CryptoServiceProvider::ctor
      - api: crypto/md5::Sum
---
rule:
  meta:
    name: hash with SHA-1
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Cryptographic Hash::SHA1 [C0029.002]
  features:
    - or:
      - number: 0xC3D2E1F0
      - and:
        - or:
          - number: 0x5A827999
          - offset: 0x5A827999
        - or:
          - number: 0x8F1BBCDC
          - number: 0x70E44324
          - offset: -0x70E44324
      - mnemonic: sha1rnds4
      - mnemonic: sha1c
---
rule:
  meta:
    name: hash with SHA-256
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Cryptographic Hash::SHA256 [C0029.003]
  features:
    - or:
      - and:
        - number: 0x6A09E667
        - number: 0xBB67AE85
      - number: 0x428A2F98
      - number: 0xBB67AE856A09E667
      - bytes: 98 2F 8A 42 91 44 37 71
      - bytes: 67 E6 09 6A 85 AE 67 BB
      - mnemonic: sha256rnds2
      - mnemonic: sha256h
      - api: System.Security.Cryptography.SHA256::Create
      - api: crypto/sha256::Sum256
---
rule:
  meta:
    name: hash with SHA-512
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Cryptographic Hash [C0029]
  features:
    - or:
      - number: 0x428A2F98D728AE22
      - bytes: 22 AE 28 D7 98 2F 8A 42
---
rule:
  meta:
    name: hash with SHA-3
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Cryptographic Hash [C0029]
  features:
    - bytes: 01 00 00 00 00 00 00 00 82 80 00 00 00 00 00 00 8A 80 00 00 00 00 00 80
---
rule:
  meta:
    name: check with CRC32
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Data::Checksum::CRC32 [C0032.001]
  features:
    - or:
      - number: 0xEDB88320
      - bytes: 00 00 00 00 96 30 07 77 2C 61 0E EE
---
rule:
  meta:
    name: check with Adler-32
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Data::Checksum::Adler [C0032.005]
  features:
    - and:
      - number: 0xFFF1
      - or:
        - number: 0x80078071
        - number: 5552
---
rule:
  meta:
    name: hash with FNV
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Data::Non-Cryptographic Hash::FNV [C0030.005]
  features:
    - and:
      - or:
        - number: 0x1000193
        - number: 0x100000001B3
      - characteristic: nzxor
---
rule:
  meta:
    name: hash with MurmurHash3
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Data::Non-Cryptographic Hash::MurmurHash [C0030.001]
  features:
    - and:
      - number: 0xCC9E2D51
      - number: 0x1B873593
---
rule:
  meta:
    name: hash with djb2
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Data::Non-Cryptographic Hash [C0030]
  features:
    - and:
      - number: 5381
      - or:
        - number: 5
        - number: 33
      - or:
        - characteristic: loop
        - characteristic: tight loop
---
rule:
  meta:
    name: hash with ROR13
    namespace: cryptography
    scopes: {static: basic block, dynamic: unsupported}
    mbc:
      - Data::Non-Cryptographic Hash [C0030]
  features:
    - and:
      - characteristic: tight loop
      - instruction:
        - mnemonic: ror
        - number: 13
      - count(mnemonic(ror)): 1
      - or:
        - mnemonic: movzx
        - mnemonic: movsx
        - mnemonic: lodsb
        - mnemonic: ldrb
        - mnemonic: ldrsb
---
rule:
  meta:
    name: use base64
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Data::Encode Data::Base64 [C0026.001]
  features:
    - or:
      - substring: "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
      - api: CryptStringToBinary
      - api: CryptBinaryToString
      - api: EVP_DecodeBlock
      - api: EVP_EncodeBlock
      - api: System.Convert::FromBase64String
      - api: System.Convert::ToBase64String
      - api: encoding/base64::(*Encoding).DecodeString
---
rule:
  meta:
    name: XOR data in a tight loop
    namespace: cryptography
    scopes: {static: basic block, dynamic: unsupported}
    mbc:
      - Data::Encode Data::XOR [C0026.002]
  features:
    - and:
      - characteristic: tight loop
      - characteristic: nzxor
---
rule:
  meta:
    name: encrypt or decrypt through a library
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Cryptography::Encrypt Data [C0027]
  features:
    - or:
      - api: CryptEncrypt
      - api: CryptDecrypt
      - api: BCryptEncrypt
      - api: BCryptDecrypt
      - api: EVP_EncryptUpdate
      - api: EVP_DecryptUpdate
      - api: EVP_CipherUpdate
      - api: CCCrypt
      - api: System.Security.Cryptography.SymmetricAlgorithm::CreateEncryptor
      - api: System.Security.Cryptography.SymmetricAlgorithm::CreateDecryptor
---
rule:
  meta:
    name: compress or decompress data
    namespace: cryptography
    scopes: {static: function, dynamic: unsupported}
    mbc:
      - Data::Compress Data [C0024]
  features:
    - or:
      - api: deflate
      - api: inflate
      - api: compress2
      - api: uncompress
      - api: RtlDecompressBuffer
      - api: RtlCompressBuffer
      - api: lzma_code
      - api: BZ2_bzDecompress
      - api: ZSTD_decompress
      - api: System.IO.Compression.GZipStream::ctor
      - api: System.IO.Compression.DeflateStream::ctor
