using System;
using System.IO;
using System.Security.Cryptography;
using System.Security.Cryptography.Xml;
using System.Xml;

static class Program {
    static void Main() {
        var document = new XmlDocument { PreserveWhitespace = true };
        document.LoadXml("<a z='1' xmlns:u='urn:u' b='&lt;'><!-- c --><u:b Id='x'>text &amp; more</u:b><?p q?><c/></a>");
        foreach (var transform in new Transform[] { new XmlDsigC14NTransform(), new XmlDsigExcC14NWithCommentsTransform() }) {
            transform.LoadInput(document);
            Console.WriteLine(new StreamReader((Stream)transform.GetOutput()).ReadToEnd());
        }
        var key = new byte[32];
        var wrapped = EncryptedXml.EncryptKey(new byte[24], new RijndaelManaged { Key = key });
        Console.WriteLine(BitConverter.ToString(wrapped) + EncryptedXml.DecryptKey(wrapped, new RijndaelManaged { Key = key }).Length);
        var signed = new SignedXml(document);
        signed.AddReference(new Reference("#x"));
        signed.AddObject(new DataObject("id", "text/plain", "", document.DocumentElement));
        Console.WriteLine(signed.Signature.ObjectList.Count + ((DataObject)signed.Signature.ObjectList[0]).GetXml().OuterXml);
    }
}
